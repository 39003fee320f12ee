import irtool


@irtool.register_pass("say")
def say(module, *, text="hello", severity="remark", times=1):
    """Report some text at each function."""
    for function in module.functions:
        module.report(severity, function, " ".join([text] * times), [])
