name: toy
version: 1
definition: Repeated words that even a random network tells apart.
false_alarm_rate: 0.1
