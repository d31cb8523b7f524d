question: Does the choice of distance change a nearest-neighbour classifier's accuracy on simulated clusters?
experiments:
  - id: main
    command: python knn.py
    conditions: {manhattan: {power: 1}, euclidean: {power: 2}}
    seeds: 2
    replicates: the simulated sample
    metrics: {accuracy: {better: higher}, test_size: {}}
