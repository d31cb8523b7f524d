- text: |-
    {
     "decisions": [
      {
       "source": {
        "key": "kneighborsclassifier",
        "title": "KNeighborsClassifier",
        "authors": [
         "The scikit-learn developers"
        ],
        "venue": "scikit-learn 1.9.1 documentation"
       },
       "keep": true,
       "reason": "Defines the classifier and its defaults."
      },
      {
       "source": {
        "key": "standardscaler",
        "title": "StandardScaler",
        "authors": [
         "The scikit-learn developers"
        ],
        "venue": "scikit-learn 1.9.1 documentation"
       },
       "keep": true,
       "reason": "Defines standardisation, its rationale and its handling of zero variance."
      },
      {
       "source": {
        "key": "digits_dataset",
        "title": "Optical recognition of handwritten digits dataset",
        "authors": [
         "The scikit-learn developers"
        ],
        "venue": "scikit-learn 1.9.1 documentation"
       },
       "keep": true,
       "reason": "Describes the data, the common pixel scale and the writers."
      }
     ]
    }
