question: Does exploring lower a bandit's regret? The greedy rule is run twice, as a check on the harness.
experiments:
  - id: main
    command: python play.py
    conditions: {greedy: {epsilon: 0}, greedy_again: {epsilon: 0}, exploring: {epsilon: 0.1}}
    seeds: 3
    replicates: the arms and their rewards
    metrics: {regret: {better: lower}}
