question: Does a tuned bandwidth lower a kernel smoother's held-out error, against the default?
experiments:
  - id: main
    command: python smooth.py
    conditions: {rule_of_thumb: {widths: [0.5]}, tuned: {widths: [0.05, 0.1, 0.2, 0.3, 0.5, 0.8]}}
    seeds: 3
    replicates: the simulated sample
    metrics: {held_out_mse: {better: lower}}
