package local

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/traitvec/traitvec/embed/internal/network"
)

// InnerLayers is the pooling that concatenates the token means of the layers
// that suit the model. The identity then lists them, as in "layers:1,2,3".
const InnerLayers = "layers"

var tokenNames = map[network.Token]string{network.Mean: "mean", network.First: "cls"}

// pooling resolves Options.Pooling, and gives its name for the identity.
func (m *model) pooling(name string) (network.Pooling, string, error) {
	standard := tokenNames[m.token]
	if name == "" || name == standard {
		return network.Pooling{Layers: []int{m.config.Layers}, Token: m.token}, standard, nil
	}
	if name == InnerLayers {
		var numbers []string
		for layer := range m.config.Layers {
			numbers = append(numbers, strconv.Itoa(layer+1))
		}
		name += ":" + strings.Join(numbers, ",")
	}
	list, ok := strings.CutPrefix(name, InnerLayers+":")
	pooling, previous := network.Pooling{Token: network.Mean}, 0
	for number := range strings.SplitSeq(list, ",") {
		layer, err := strconv.Atoi(number)
		if !ok || err != nil || layer <= previous || layer > m.config.Layers {
			return pooling, "", fmt.Errorf("cannot pool by %q: this model has %q, or %q with ascending layers up to %d", name, standard, "layers:1,2", m.config.Layers)
		}
		pooling.Layers, previous = append(pooling.Layers, layer), layer
	}
	return pooling, name, nil
}
