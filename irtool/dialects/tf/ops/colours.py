"""The colours of images: contrast, hue and saturation."""

from irtool.dialects.tf.ops.checks import (
    checked,
    operand_shapes,
)
from irtool.opdefs.common_rules import fixed
from irtool.opdefs.parts import rule

rule("AdjustContrast")(fixed("[...,h,w,c] [] [] [] -> [...,h,w,c]"))
rule("AdjustContrastv2")(fixed("[...,h,w,c] [] -> [...,h,w,c]"))
rule("AdjustHue AdjustSaturation")(checked(fixed("[...,h,w,c] -> [...,h,w,c]"), operand_shapes("[...,3]")))
rule("HSVToRGB RGBToHSV")(fixed("[...,3] -> [...,3]"))
