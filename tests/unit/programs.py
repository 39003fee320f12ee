"""Random modules of calls, branches, loops and variables, and an interpreter for them.

At run time every float tensor is a matrix of three columns, so the interpreter follows only the number of rows.
"""

from irtool import ir

ANY, FLAG, VARIABLE = "tensor<*xf32>", "tensor<i1>", "tensor<!tf_type.resource<tensor<*xf32>>>"
ARGUMENT_TYPES = ["tensor<2x3xf32>", "tensor<5x3xf32>", "tensor<?x3xf32>", ANY]
ARGUMENT_ROWS = [2, 5, 4, 7]
AXIS = '%axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>'
PAIR = f"{ANY}, {ANY}"


class Program:
    """Each step appends to `lines` the ops that define a new value from `x` and `y`, all declared unranked."""

    def __init__(self, random):
        self.random = random
        self.functions = []
        self.count = 0

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def text(self):
        arguments = ", ".join(f"%a{index}: {type}" for index, type in enumerate(ARGUMENT_TYPES))
        values = [f"%b{index}" for index in range(len(ARGUMENT_TYPES))]
        lines = [
            f'%b{index} = "tf.Identity"(%a{index}) : ({type}) -> {ANY}' for index, type in enumerate(ARGUMENT_TYPES)
        ]
        body = "\n".join([AXIS, *lines, self.block(values, 3, "return {} : {}")])
        self.functions.append(f"func.func @main(%p: {FLAG}, {arguments}) -> ({PAIR}) {{\n{body}\n}}")
        self.random.shuffle(self.functions)
        return "module attributes {tf.versions = {producer = 2474 : i32}} {\n" + "\n".join(self.functions) + "\n}"

    def block(self, values, depth, terminator):
        values, lines = list(values), []
        simple = [self.unary, self.unary, self.concat, self.reshape, self.variable, self.island]
        nested = [self.call, self.branch, self.region_branch, self.loop, self.region_loop, self.launch]
        for _ in range(self.random.randint(0, depth + 1)):
            step = self.random.choice(simple + nested * bool(depth))
            result = "%" + self.name()
            lines.append(step(result, self.random.choice(values), self.random.choice(values), depth - 1))
            values.append(f"{result}#0")
        return "\n".join([*lines, terminator.format(f"{values[-1]}, {self.random.choice(values)}", PAIR)])

    def function(self, depth, terminator="return {} : {}", results=PAIR):
        if results == PAIR and self.functions and self.random.random() < 0.2:
            header = self.random.choice(self.functions).splitlines()[0]
            if header.endswith(f"({PAIR}) {{"):
                return header.split()[2].partition("(")[0]
        name, body = "@" + self.name(), self.block(["%x", "%y"], depth, terminator)
        header = f"func.func private {name}(%p: {FLAG}, %x: {ANY}, %y: {ANY}) -> ({results}) {{"
        self.functions.append(f"{header}\n{AXIS}\n{body}\n}}")
        return name

    def unary(self, result, x, y, depth):
        name = self.random.choice(["Relu", "Identity", "Cast", "ZerosLike", "Erfinv", "Unknown", "negf", "cast"])
        forms = {"negf": f"arith.negf {x} : {ANY}", "cast": f"tensor.cast {x} : {ANY} to {ANY}"}
        return f"{result} = " + forms.get(name, f'"tf.{name}"({x}) : ({ANY}) -> {ANY}')

    def concat(self, result, x, y, depth):
        return f'{result} = "tf.ConcatV2"({x}, {y}, %axis) : ({PAIR}, tensor<i32>) -> {ANY}'

    def reshape(self, result, x, y, depth):
        return f"""{result}s = "tf.Shape"({x}) : ({ANY}) -> tensor<*xi32>
            {result} = "tf.Reshape"({x}, {result}s) : ({ANY}, tensor<*xi32>) -> {ANY}"""

    def variable(self, result, x, y, depth):
        handle = f'{result}h = "tf.VarHandleOp"() {{container = "", shared_name = "{result}"}} : () -> {VARIABLE}'
        writes = [f'"tf.AssignVariableOp"({result}h, {value}) : ({VARIABLE}, {ANY}) -> ()' for value in (x, y)]
        writes.insert(self.random.randint(1, 2), f'{result} = "tf.ReadVariableOp"({result}h) : ({VARIABLE}) -> {ANY}')
        return "\n".join([handle, *writes])

    def island(self, result, x, y, depth):
        return f"""{result} = tf_executor.graph {{
            %first:2 = tf_executor.island wraps "tf.Identity"({x}) : ({ANY}) -> {ANY}
            %second:2 = tf_executor.island {{
              {self.unary("%inner", "%first#0", y, depth)}
              tf_executor.yield %inner : {ANY}
            }}
            tf_executor.fetch %second#0 : {ANY}
        }}"""

    def launch(self, result, x, y, depth):
        body = self.block([x, y], depth, "tf_device.return {} : {}")
        return f'{result}:2 = "tf_device.launch"() ({{\n{body}\n}}) {{device = ""}} : () -> ({PAIR})'

    def call(self, result, x, y, depth):
        name, attribute = self.random.choice([("tf.PartitionedCall", "f")] * 3 + [("func.call", "callee")])
        callee = self.function(depth)
        return f'{result}:2 = "{name}"(%p, {x}, {y}) {{{attribute} = {callee}}} : ({FLAG}, {PAIR}) -> ({PAIR})'

    def branch(self, result, x, y, depth):
        attributes = f"then_branch = {self.function(depth)}, else_branch = {self.function(depth)}, is_stateless = false"
        return f'{result}:2 = "tf.If"(%p, %p, {x}, {y}) {{{attributes}}} : ({FLAG}, {FLAG}, {PAIR}) -> ({PAIR})'

    def region_branch(self, result, x, y, depth):
        arms = ", ".join("{\n" + self.block([x, y], depth, '"tf.Yield"({}) : ({}) -> ()') + "\n}" for _ in range(2))
        return f'{result}:2 = "tf.IfRegion"(%p) ({arms}) {{is_stateless = false}} : ({FLAG}) -> ({PAIR})'

    def loop_attributes(self):
        return "is_stateless = false" + self.random.choice(["", ", shape_invariant"])

    def loop(self, result, x, y, depth):
        carried = f"{FLAG}, {PAIR}"
        test = self.function(0, f"return %p : {FLAG}", FLAG)
        body = self.function(depth, f"return %p, {{}} : {FLAG}, {{}}", carried)
        attributes = f"cond = {test}, body = {body}, {self.loop_attributes()}"
        return f'{result}p, {result}:2 = "tf.While"(%p, {x}, {y}) {{{attributes}}} : ({carried}) -> ({carried})'

    def region_loop(self, result, x, y, depth):
        label = f"^bb0({result}x: {ANY}, {result}y: {ANY}):"
        body = self.block([x, f"{result}x", f"{result}y"], depth, '"tf.Yield"({}) : ({}) -> ()')
        regions = f'{{\n{label}\n"tf.Yield"(%p) : ({FLAG}) -> ()\n}}, {{\n{label}\n{body}\n}}'
        return (
            f'{result}:2 = "tf.WhileRegion"({x}, {y}) ({regions}) {{{self.loop_attributes()}}} : ({PAIR}) -> ({PAIR})'
        )


class Run:
    """One run of `main`, with random branches and trip counts. `seen` pairs each matrix's type with its rows."""

    def __init__(self, module, random, fewest_invariant_trips):
        self.module, self.random, self.fewest_invariant_trips = module, random, fewest_invariant_trips
        self.seen, self.rows = [], {}
        self.block(module.lookup("main").body, [None, *ARGUMENT_ROWS])

    def define(self, values, rows):
        for value, count in zip(values, rows, strict=False):
            self.rows[value] = count
            if isinstance(value.type, ir.TensorType) and value.type.element is ir.F32:
                self.seen.append((value.type, count))

    def block(self, block, arguments=()):
        self.define(block.arguments, arguments)
        for op in block:
            operands = [self.rows[operand] for operand in op.operands]
            self.define(op.results, self.execute(op, operands))
        return operands

    def named(self, op, attribute):
        return self.module.lookup(op.attributes[attribute].name).body

    def execute(self, op, operands):
        match op.name:
            case "tf.ConcatV2":
                return [operands[0] + operands[1]]
            case "tf.VarHandleOp":
                return [[]]
            case "tf.AssignVariableOp":
                operands[0].append(operands[1])
            case "tf.ReadVariableOp":
                return operands[0][-1:]
            case "tf.PartitionedCall" | "func.call":
                return self.block(self.named(op, "f" if "f" in op.attributes else "callee"), operands)
            case "tf.If":
                return self.block(self.named(op, self.random.choice(["then_branch", "else_branch"])), operands[1:])
            case "tf.While" | "tf.WhileRegion":
                fewest = self.fewest_invariant_trips if "shape_invariant" in op.attributes else 0
                for _ in range(self.random.randint(fewest, 3)):
                    operands = self.block(op.regions[1].blocks[0] if op.regions else self.named(op, "body"), operands)
            case _ if op.regions:
                return self.block(self.random.choice(op.regions).blocks[0])
        return operands or [None]
