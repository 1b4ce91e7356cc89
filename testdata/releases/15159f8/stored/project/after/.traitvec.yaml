include: ["prompts/*.txt"]
exclude: [vendor]
traits: [toy.json]
thresholds:
  toy: 0.05
