question: How does the river's nitrate concentration depend on its flow?
experiments:
  - id: regression
    command: python analyse.py
    metrics: {slope: {}, correlation: {}}
