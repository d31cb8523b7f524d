- text: |-
    {"queries":[["StandardScaler unit variance zero variance outliers","KNeighborsClassifier n_neighbors metric euclidean identical distances"],["handwritten digits pixels range blocks bitmaps","digits dataset instances people training test"]]}
