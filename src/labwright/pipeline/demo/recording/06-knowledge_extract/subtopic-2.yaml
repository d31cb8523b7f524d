- text: |-
    {
     "review": "The data are 1797 images of 8x8 pixels, each pixel a count from 0 to 16 of on pixels in a 4x4 block, so all share one unit. They are the UCI test set, written by 13 people; random splits will therefore share writers. No k-NN accuracy is given [@digits_dataset].\n",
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
       "kind": "sample_size",
       "point": "The bundled data are the test set from 13 writers.",
       "quote": "30 contributed to the training set and different 13 to the test set",
       "name": "n_writers",
       "value": 13
      },
      {
       "source": "digits_dataset",
       "kind": "method",
       "point": "Pixels share a scale.",
       "quote": "8x8 image of integer pixels in the range 0..16."
      }
     ]
    }
