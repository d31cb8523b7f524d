question: Does the same weekday of last week forecast daily demand better than the day before does?
experiments:
  - id: backtest
    command: python backtest.py
    conditions: {yesterday: {lag: 1}, last_week: {lag: 7}}
    metrics: {mae: {better: lower, label: Mean absolute error}}
