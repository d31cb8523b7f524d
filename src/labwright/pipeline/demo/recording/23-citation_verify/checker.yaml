- text: |-
    {"citations": [
    {"number":1,"supported":true,"quote":"If a feature has a variance that is orders of magnitude larger than others, it might dominate the objective function and make the estimator unable to learn from other features correctly as expected."},
    {"number":2,"supported":true,"quote":"32x32 bitmaps are divided into nonoverlapping blocks of 4x4 and the number of on pixels are counted in each block. This generates an input matrix of 8x8 where each element is an integer in the range 0..16."},
    {"number":3,"supported":true,"quote":"This is a copy of the test set of the UCI ML hand-written digits datasets"},
    {"number":4,"supported":true,"quote":"n_neighbors : int, default=5 Number of neighbors to use by default"},
    {"number":5,"supported":true,"quote":"If a variance is zero, we can't achieve unit variance, and the data is left as-is, giving a scaling factor of 1."}
    ]}
