- text: |-
    {
     "subtopics": [
      {
       "title": "The methods",
       "question": "How are k-NN and standardisation defined in scikit-learn, with what defaults, and what pitfalls are documented (zero variance, outliers, ties)?"
      },
      {
       "title": "The data",
       "question": "How were the digits made, what scale do the pixels have, and what is known about writers and published k-NN accuracy?"
      }
     ]
    }
