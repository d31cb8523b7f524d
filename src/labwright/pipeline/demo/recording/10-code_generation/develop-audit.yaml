- text: |-
    {"findings": []}
