"""The rules of MindSpore's operators, by the text with which compiling or the call fails."""

from functions import function, node, program, single
from symbols import check_refusal, tensor


def refuses(message, op, *arguments, **attrs):
    check_refusal(f"node 'y' ({op}): {message}", *single(op, *arguments, **attrs))


def ints(*values):
    return tensor(f"i32[{len(values)}]", list(values))


def integer(value):
    return tensor("i32[]", value)


IMAGE = "[1,2,4,4]"
TEXT = tensor("str[1]", "a b c")

# What schemas say.
refuses("'x' must hold floats, but got i32[2]", "Softplus", "i32[2]")
refuses("'indices' must hold integers, but got f32[2]", "Gather", "[2]", "[2]", 0)
refuses("'condition' must hold bool, but got i32[2]", "Select", "i32[2]", "[2]", "[2]")
refuses("'text' must hold strings, but got f32[1]", "CustomNormalize", "[1]")
refuses("'x' must have rank 4, but got f32[2]", "MaxPool", "[2]")
refuses("'x' must have rank 2 or more, but got f32[2]", "Tril", "[2]")
refuses("'b' must have rank 1 to 2, but got f32[]", "Lstsq", "[2,2]", "[]")
refuses("'keep_prob' must have one element, but got f32[2]", "DropoutGenMask", [2], "[2]")
refuses("'target' must have shape [2], but got f32[3]", "SmoothL1Loss", "[2]", "[3]")
refuses("'end' must hold f32 as the inputs before it do, but got f64[2]", "Lerp", "[2]", "f64[2]", 0.5)
refuses("'num_bits' must be at most 16, but got '17'", "FakeQuantWithMinMaxVars", "[2]", "[1]", "[1]", num_bits=17)
refuses("'paddings' must be a tuple of tuples of integers", "Pad", "[2]", paddings=[["a", 1]])
refuses("'output_type' must be an integer type, but got f32", "ArgMax", "[2]", output_type="f32")
refuses("expected constant integers, but got i32[1] that is known only at run time", "Reshape", "[2]", ints(2))
refuses("expected a String", "TensorSummary", 1, "[2]")

# Complex numbers and strings.
refuses("expected real numbers, but got c64[2]", "Maximum", "c64[2]", "c64[2]")
refuses("expected real numbers, but got c64[2]", "Sort", "c64[2]")
refuses("expected real numbers, but got c64[2]", "Erf", "c64[2]")
refuses("expected real numbers, but got str[1]", "Add", TEXT, TEXT)
refuses("no element type holds both str and f32", "Select", "bool[1]", TEXT, "[1]")
refuses("a Number cannot stand for a string", "OnesLike", TEXT)
refuses("a Number cannot stand for a string", "Select", "bool[1]", TEXT, 1)
refuses("the parts of complex numbers must hold f32 or f64, but got f16[2]", "Complex", "f16[2]", "f16[2]")

# Single operators.
refuses("'kernel_size' must be one number or 2, but got [1, 2, 3]", "MaxPool", IMAGE, kernel_size=[1, 2, 3])
refuses("'pad' must be one number or 6, but got [1, 2]", "AvgPool3D", "[1,1,2,2,2]", pad_mode="pad", pad=[1, 2])
refuses(
    "'dy' must have shape [1,2,3,3], but got",
    "Conv2DTranspose",
    IMAGE,
    "[2,1,2,2]",
    [1, 1, 4, 4],
    out_channel=2,
    kernel_size=2,
)
refuses("the window must fit within the padded input", "Adder", IMAGE, "[1,2,5,5]", out_channel=1, kernel_size=5)
refuses("'alpha' must not be 0", "CeLU", "[2]", alpha=0)
refuses("takes both of 'mean' and 'variance', or neither", "InstanceNorm", IMAGE, "[2]", "[2]", "[2]")
refuses("takes both of 'x' and 'y', or neither", "Where", "bool[2]", "[2]")
refuses(
    "'shape_gamma' must be the last sizes of f32[2,3], but got [2]",
    "LayerNormBetaGammaBackpropV2",
    "[2,3]",
    "[2,3]",
    shape_gamma=[2],
)
refuses("f32[3,3] has too many axes to begin at axis 1 of f32[2,3]", "Scale", "[2,3]", "[3,3]")
refuses("'context' must ascend, but got [1, 0]", "Splice", "[1,3,2]", context=[1, 0], output_dim=4)
refuses("'output_dim' must be 2 times the last size", "Splice", "[1,3,2]", context=[0, 1], output_dim=5)
refuses("'context' reaches over 5 rows", "Splice", "[1,3,2]", context=[0, 5], output_dim=4)
refuses(
    "'w' must have 8 elements, but has type f32[9]",
    "LSTM",
    "[1,1,1]",
    "[1,1,1]",
    "[1,1,1]",
    "[9]",
    input_size=1,
    hidden_size=1,
    num_layers=1,
    has_bias=False,
    bidirectional=False,
    dropout=0,
)
refuses(
    "'blank' must be one of the classes of f32[2,1,3], but got 3", "CTCLossV2", "[2,1,3]", "i32[1,1]", [2], [1], blank=3
)
refuses("'reduce_to_end' needs one axis, but got []", "Reduce", "[2]", reduce_to_end=True)
refuses("the permutation must name each axis of f32[2,3], but got [0]", "Transpose", "[2,3]", [0])
refuses("the formats must have the same letters", "ToFormat", IMAGE, src_t="NCHW", dst_t="NHWK")
refuses("there must be a shift for each axis", "Roll", "[2,2]", shifts=[1, 1], dims=[0])
refuses("there must be a start and a size for each of 2 axes", "Slice", "[2,2]", [0], [1])
refuses("'ellipsis_mask' must have at most one bit", "StridedSlice", "[2]", [0, 0], [1, 1], [1, 1], ellipsis_mask=3)
refuses("f32[2] has too few axes for 2 indices", "StridedSlice", "[2]", [0, 0], [1, 1], [1, 1])
refuses("'size_splits' must be 2 sizes that add up to 4", "SplitV", "[4]", size_splits=[1, 2], split_dim=0, num_split=2)
refuses("'num' must be 4, but got 3", "Unstack", "[4]", num=3)
refuses("'paddings' must have a pair for each axis of f32[2,2]", "Pad", "[2,2]", paddings=[[1, 1]])
refuses("'paddings' must hold pairs that are not negative", "Pad", "[2]", paddings=[[1, -1]])
refuses("axis 0 of f32[2] is too short to mirror 2 elements", "MirrorPad", "[2]", [[2, 0]])
refuses(
    "the block and 'crops' must cover the same last axes", "BatchToSpaceND", IMAGE, block_shape=[1, 1], crops=[[0, 0]]
)
refuses("expected a permutation, but got [1, 1]", "InvertPermutation", [1, 1])
refuses("'k' must be from 0 to 2, but got 3", "TopK", "[2]", 3)
refuses("'k' must be one diagonal of f32[2,2]", "MatrixDiagPartV3", "[2,2]", 2, 0.0)
refuses("both halves of the shape must be equal", "DiagPart", "[2,3]")
refuses("'mask' must hold u8, with a bit for each element", "DropoutDoMask", "[9]", "u8[1]", 0.5)
refuses("needs 'scale' and 'zero_point' to convert f32 to i8", "QuantDTypeCast", "[2]", src_t="f32", dst_t="i8")
refuses("the items must have shape [3], but the list has type f32[2,2]", "TensorListStack", "[2,2]", [3])
refuses("the list must hold i32, but has type f32[2]", "TensorListGetItem", "[2]", 0, element_dtype="i32")
refuses(
    "'types' and 'shapes' must each have 2 entries",
    "GetNext",
    types=["f32"],
    shapes=[[1]],
    output_num=2,
    shared_name="q",
)
refuses("the new height and width must be positive, but got [0,0]", "Resize", IMAGE)
refuses("'preserve_aspect_ratio' must be false", "Resize", IMAGE, [2, 2], preserve_aspect_ratio=True)
refuses("'delta' must not be 0", "Range", 0, 3, 0)
refuses("the attribute 'func' is required", "Custom", "[2]")

# What only the call can tell.
refuses("'indices' must be in [-3, 3), but got 3", "Gather", "[3]", ints(0, 3), 0)
refuses("'indices' must be in [-3, 3), but got -4", "GatherD", "[3]", 0, ints(-4))
refuses("'indices' must be in [-2, 2), but got 2", "GatherNd", "[3,2]", ints(2, 2))
refuses("'indices' must be in [-3, 3), but got 7", "ScatterNd", tensor("i32[1,1]", 7), "[1]", [3])
refuses("'ids' must be in [-1, 2), but got 2", "UnsortedSegmentSum", "[2]", ints(-5, 2), 2)
refuses("'labels' must be in [0, 3), but got -1", "SparseSoftmaxCrossEntropyWithLogits", "[1,3]", ints(-1))
refuses("'lengths' must be in [0, 4), but got 4", "ReverseSequence", "[1,3]", ints(4), seq_dim=1)
refuses("'index' must be in [0, 2), but got 2", "TensorListGetItem", "[2]", integer(2))
refuses("'pivots' must be in [1, 2), but got 0", "LuSolve", "[1,1]", "[1,1]", ints(0))
refuses("'k' must be in [0, 3), but got 3", "TopK", "[2]", integer(3))
refuses("'input_lengths' must be in [0, 3), but got 3", "CTCLossV2", "[2,1,3]", "i32[1,1]", [3], [1])
refuses(
    "a sample has more labels than steps", "CTCLoss", "[2,1,3]", tensor("i64[2,2]", [0, 0, 0, 1]), ints(0, 1), ints(1)
)
refuses("'indices' must lie within 'shape'", "Coalesce", "i64[1,1]", "[1]", "i64[1]")
refuses("expected a permutation, but an element repeats", "InvertPermutation", ints(1, 1))
refuses("'delta' must not be 0", "Range", integer(0), integer(3), integer(0))
refuses(
    "the size, which the attribute 'maxlen' bounds, must be in [0, 3), but got 5",
    "Range",
    integer(0),
    integer(5),
    integer(1),
    maxlen=2,
)
refuses("the size, which the attribute 'capacity' bounds,", "RaggedRange", ints(0), ints(9), ints(1), capacity=4)
refuses("there are more than 2 grams; raise the attribute 'capacity'", "SkipGram", TEXT, ngram_size=1, capacity=2)
refuses("the overlap threshold must be from 0 to 1", "NonMaxSuppressionV3", "[1,4]", "[1]", 1, 1.5, 0.0)
refuses(
    "needs an app that sets graft_options.next_batch",
    "GetNext",
    types=["f32"],
    shapes=[[1]],
    output_num=1,
    shared_name="q",
)
check_refusal(
    "node 'y' (Assert): the assertion failed: 100%s: [1.5, 2] [-7] [a b c] [3]",
    *program(
        {"x": tensor("f16[3]", [1.5, 2, 3]), "n": ints(-7), "s": TEXT},
        node("y", "Assert", False, [{"string": "100%s"}, "x", "n", "s", 3], summarize=2),
    ),
)


def gradient_of(message, *nodes, parameters=None, **functions):
    inputs = {"x": tensor("[2]"), "c": tensor("bool[]")}
    calls = node("df", "GradOperation", "f"), node("g", "df", "x", "c")
    check_refusal(message, *program(inputs, *calls, parameters=parameters, f=function("x c", *nodes), **functions))


STATE = {"w": tensor("[2]")}
CUSTOM = node("y", "Custom", "x", func="Neg", bprop="back")
gradient_of(
    "(ApplyGradientDescent): has no gradient", node("y", "ApplyGradientDescent", "w", 0.1, "x"), parameters=STATE
)
gradient_of(
    "'bprop' must give a gradient for each of the inputs (f32[2]), but gives (f32[2], f32[2])",
    CUSTOM,
    back=function("x y dy", output=["dy", "dy"]),
)
gradient_of(
    "a gradient rule must neither assign parameters nor draw random numbers, but it changes 'w'",
    CUSTOM,
    parameters=STATE,
    back=function("x y dy", node("r", "Assign", "w", "dy")),
)
gradient_of(
    "(GetNext): cannot stand in a branch, a loop or a recursion whose gradient is taken",
    node("pick", "Switch", "c", "pull", "Neg"),
    node("y", "pick", "x"),
    pull=function(
        "x",
        node(["b"], "GetNext", types=["f32"], shapes=[[2]], output_num=1, shared_name="q"),
        node("y", "Mul", "x", "b"),
    ),
)
