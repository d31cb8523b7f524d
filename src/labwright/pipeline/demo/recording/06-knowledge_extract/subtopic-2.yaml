- text: |-
    {
     "review": "The data are 1797 images of 8x8 pixels in 10 classes. Every pixel counts the on bits in a 4x4 block of a normalised bitmap, so all share one unit and the range 0..16. The set is a copy of the UCI test set, written by 13 people; random splits will therefore share writers between training and test. The source gives no k-NN accuracy [@digits_dataset].\n",
     "evidence": [
      {
       "source": "digits_dataset",
       "kind": "sample_size",
       "point": "Number of images.",
       "quote": ":Number of Instances: 1797",
       "name": "n_images",
       "value": 1797
      },
      {
       "source": "digits_dataset",
       "kind": "value",
       "point": "Number of pixels.",
       "quote": ":Number of Attributes: 64",
       "name": "n_pixels",
       "value": 64
      },
      {
       "source": "digits_dataset",
       "kind": "method",
       "point": "All pixels share a unit and range.",
       "quote": "32x32 bitmaps are divided into nonoverlapping blocks of 4x4 and the number of on pixels are counted in each block. This generates an input matrix of 8x8 where each element is an integer in the range 0..16."
      },
      {
       "source": "digits_dataset",
       "kind": "pitfall",
       "point": "Few writers produced these images.",
       "quote": "30 contributed to the training set and different 13 to the test set.",
       "name": "n_writers",
       "value": 13
      },
      {
       "source": "digits_dataset",
       "kind": "method",
       "point": "Only the UCI test set is shipped.",
       "quote": "This is a copy of the test set of the UCI ML hand-written digits datasets"
      }
     ]
    }
