- id: irtool-check
  name: irtool check
  description: Fail on invalid IR and on shapes that contradict each other.
  entry: irtool check
  language: python
  files: \.(mlir|mlirbc|pb|pbtxt|graphdef)$
  require_serial: true # irtool uses all the cores itself.
