- text: |-
    {"citations":[
    {"number":1,"supported":true,"quote":"If a feature has a variance that is orders of magnitude larger than others, it might dominate the objective function"},
    {"number":2,"supported":true,"quote":"Classifier implementing the k-nearest neighbors vote."},
    {"number":3,"supported":true,"quote":":Number of Instances: 1797 :Number of Attributes: 64 :Attribute Information: 8x8 image of integer pixels in the range 0..16."},
    {"number":4,"supported":true,"quote":"If a variance is zero, we can't achieve unit variance, and the data is left as-is, giving a scaling factor of 1."},
    {"number":5,"supported":true,"quote":"n_neighbors : int, default=5 Number of neighbors to use by default"},
    {"number":6,"supported":true,"quote":"From a total of 43 people, 30 contributed to the training set and different 13 to the test set."}
    ]}
