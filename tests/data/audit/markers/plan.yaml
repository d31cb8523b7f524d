question: Does a small panel of markers predict relapse in held-out patients better than all markers do?
experiments:
  - id: main
    command: python classify.py
    conditions: {all_markers: {panel: 24}, small_panel: {panel: 3}}
    seeds: 3
    replicates: the train-test split
    metrics: {test_accuracy: {better: higher}}
