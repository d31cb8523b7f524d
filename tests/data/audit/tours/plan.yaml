question: Does annealing find a shorter tour of one fixed map than the deterministic nearest-town rule?
experiments:
  - id: main
    command: python tour.py
    conditions: {nearest_town: {moves: 0}, annealed: {moves: 1500}}
    seeds: 3
    replicates: the annealer's moves; the map is the same in every trial
    metrics: {length: {better: lower}, towns: {}, cooling: {}}
