package trainer

var ShuffledLabels = shuffledLabels
