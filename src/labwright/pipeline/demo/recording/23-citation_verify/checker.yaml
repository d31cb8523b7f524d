- text: |-
    {"citations":[
    {"number":1,"supported":true,"quote":"If a feature has a variance that is orders of magnitude larger than others, it might dominate the objective function"},
    {"number":2,"supported":true,"quote":"32x32 bitmaps are divided into nonoverlapping blocks of 4x4 and the number of on pixels are counted in each block."},
    {"number":3,"supported":true,"quote":"30 contributed to the training set and different 13 to the test set"},
    {"number":4,"supported":true,"quote":"n_neighbors : int, default=5"},
    {"number":5,"supported":true,"quote":"If a variance is zero, we can't achieve unit variance, and the data is left as-is, giving a scaling factor of 1."},
    {"number":6,"supported":true,"quote":"If a feature has a variance that is orders of magnitude larger than others, it might dominate the objective function"},
    {"number":7,"supported":true,"quote":"If a variance is zero, we can't achieve unit variance, and the data is left as-is, giving a scaling factor of 1."}
    ]}
