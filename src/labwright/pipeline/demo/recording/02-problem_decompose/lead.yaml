- text: |-
    {
     "subtopics": [
      {
       "title": "The scaler and the classifier",
       "question": "What exactly do StandardScaler and KNeighborsClassifier compute by default, and what pitfalls (zero variance, outliers, ties) and reasons for scaling are documented?"
      },
      {
       "title": "The digits data",
       "question": "How were the pixels produced, what are their units and range, who wrote the digits, and are any k-NN accuracies published for comparison?"
      }
     ]
    }
