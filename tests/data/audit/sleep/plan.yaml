question: Is shorter sleep linked to slower reactions among the survey's participants?
experiments:
  - {id: association, command: python associate.py, metrics: {participants: {}}}
