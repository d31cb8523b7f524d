question: Does magnitude pruning keep more accuracy than random pruning?
experiments:
  - id: main
    command: python main.py
    conditions: {random: {rule: random}, magnitude: {rule: magnitude}}
    seeds: 3
    metrics: {accuracy: {better: higher}, weights_kept: {}}
