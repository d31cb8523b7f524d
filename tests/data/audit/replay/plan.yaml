question: Does prioritised replay raise the return of a Q-learning agent on a corridor task?
experiments:
  - id: main
    command: python agent.py
    conditions: {uniform: {priority: 0}, prioritised: {priority: 0.6}}
    seeds: 3
    replicates: exploration and replay order
    metrics: {final_return: {better: higher}}
