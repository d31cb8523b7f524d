- text: |-
    {"concerns": []}
