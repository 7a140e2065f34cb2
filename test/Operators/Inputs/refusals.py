"""Each rule of an MXNet operator, by the text with which it refuses."""

from symbols import Graph, alone, check_refusal, tensor


def refuses(message, name, kinds, **attrs):
    check_refusal(message, *alone(name, [tensor(kind) for kind in kinds.split()], **attrs))


IMAGE = "[1,2,4,4]"
refuses(
    "'p' must be at most 1, but got '1.5'", "RNN", "[1,1,1] [12] [1,1,1]", state_size=1, num_layers=1, mode="gru", p=1.5
)
refuses("'offset' must have 2 entries, but got '(1,)'", "Crop", IMAGE, offset=(1,))
refuses("needs two inputs, or one and 'h_w'", "Crop", IMAGE)
refuses("'num_args' is 3, but there are 2 inputs", "add_n", "[2] [2]", num_args=3)
refuses("'data' must have rank 4, but got f32[2]", "depth_to_space", "[2]", block_size=2)
refuses("axis 1 of f32[1,2,4,4] cannot be split into [2,2,0]", "depth_to_space", IMAGE, block_size=2)
refuses("no axis may repeat, but got [0, -2]", "sum", "[2,3]", axis=(0, -2))
refuses("the new axis must be in [-2, 2) for a tensor of type f32[3], but got 2", "expand_dims", "[3]", axis=2)
refuses("axis 0 of f32[3] cannot be dropped", "squeeze", "[3]", axis=0)
refuses("axis 1 of f32[2,5] does not divide into 2 equal parts", "split", "[2,5]", num_outputs=2)
refuses("can have at most 1048576 outputs, but would have 2147483648", "split", "[2,5]", num_outputs=2**31)
refuses("a slice's step must not be 0", "slice", "[3]", begin=(0,), end=(None,), step=(0,))
refuses("'begin', 'end' and any 'step' must be equally long", "slice", "[3]", begin=(0, 0), end=(1, 1))
refuses("'begin' must not be after 'end', but got 2 and 1", "slice_axis", "[3]", axis=0, begin=2, end=1)
refuses("'rhs' must have shape [2], but got f32[3]", "_slice_assign", "[3] [3]", begin=(1,), end=(3,))
refuses("'newshape' [-3, -1] drops a size of [2,3] that is not 1", "_npx_reshape", "[2,3]", newshape=(-3, -1))
refuses("a tensor of type f32[6] has no axes from 2 to 1", "reshape_like", "[6] [6]", lhs_begin=2)
refuses("the axis must be in [-1, 1), but got 1", "SwapAxis", "[3]", dim2=1)
refuses("must name equally many distinct axes", "_np_moveaxis", "[2,3]", source=(0, 0), destination=(0, 1))
refuses("'shift' must have one entry, or one for each axis", "_np_roll", "[3]", shift=(1, 2))
refuses("'shape' must have a size for each axis of f32[1]", "broadcast_to", "[1]", shape=(2, 2))
refuses("'axis' and 'size' must be equally long", "broadcast_axis", "[1]", axis=0)
refuses("the axes of 'lhs' and 'rhs' must come in pairs", "broadcast_like", "[1] [2,2]")
refuses("'pad_width' must have two widths of at least 0", "Pad", "[3]", mode="edge", pad_width=(1,))
refuses("'step' is too small to reach 'stop'", "_arange", "", start=0, stop=1, step=0)
refuses("'k' must be at most 3, but got 4", "topk", "[3]", k=4)
refuses("axis 0 of f32[0,2] must not be empty", "argmax", "[0,2]", axis=0)
refuses("'initial' must be None", "_np_sum", "[3]", initial=1)
refuses("a matrix's norm needs its singular values", "_npi_norm", "[2,2]", flag=2)
refuses("'index' must have an element for each of [2,1]", "pick", "[2,3] [3]")
refuses("'axis' must not be None", "pick", "[2,3] [2]", axis=None)
refuses("the indices must begin with an axis of coordinates in the shape [3]", "gather_nd", "[3] [2,1]")
refuses("updates must have type f32[2], but got f32[3]", "scatter_nd", "[3] [1,2]", shape=(4,))
refuses("'data' must have a row for each of [2, 2]", "ravel_multi_index", "[3,1]", shape=(2, 2))
refuses("'shape' must not be empty", "unravel_index", "[3]", shape=())
refuses("axis 1 of f32[2,3] and axis 0 of f32[4,2] must have one size", "dot", "[2,3] [4,2]")
refuses("the summed axes must come in pairs", "_npi_tensordot", "[2] [2]", a_axes_summed=0, b_axes_summed=())
refuses("'axes' must be at most the rank of f32[2], but got 2", "_npi_tensordot_int_axes", "[2] [2]", axes=2)
refuses("the operands must agree along the axes that they share", "_npi_einsum", "[2] [3]", subscripts="i,i")
refuses("subscripts must be letters", "_npi_einsum", "[2]", subscripts="1")
refuses("the subscripts 'ij' do not fit a tensor of rank 1", "_npi_einsum", "[2]", subscripts="ij")
refuses("each subscript of the result must be an operand's", "_npi_einsum", "[2]", subscripts="i->j")
refuses("the subscripts 'i,j' are for 2 operands, but there are 1", "_npi_einsum", "[2]", subscripts="i,j")
refuses("expected square matrices of floats, but got f32[2,3]", "linalg_inverse", "[2,3]")
refuses("cannot solve matrices of type f32[2,2] for f32[3,1]", "linalg_trsm", "[2,2] [3,1]")
refuses("no triangle has 4 elements", "linalg_maketrian", "[4]")
refuses("'A' must hold square matrices", "linalg_extracttrian", "[2,3]")
refuses("'use_length' is only for softmax", "log_softmax", "[2,3] [2]", use_length=True)
refuses("'nsize' must be odd, but got 2", "LRN", IMAGE, nsize=2)
refuses("'kernel_size' must be odd, but got 2", "Correlation", f"{IMAGE} {IMAGE}", kernel_size=2)
refuses(
    "the output's size along axis 0 of space must be from 1 to 4, but would be 9",
    "Deconvolution",
    f"{IMAGE} [2,1,1,1]",
    kernel=(1, 1),
    num_filter=1,
    target_shape=(9, 9),
)
refuses("bilinear takes 2 inputs (data and weight), but got 1", "UpSampling", IMAGE, scale=2, sample_type="bilinear")
refuses("expected a batch of images, of rank 4", "UpSampling", "[2,2]", scale=2, sample_type="nearest")
refuses("a scale must be above 0 and below 1024", "_contrib_BilinearResize2D", IMAGE, scale_height=-1)
refuses("odd_scale needs both scales", "_contrib_BilinearResize2D", IMAGE, mode="odd_scale")
refuses("'target_shape' must be given", "GridGenerator", "[1,6]", transform_type="affine")
refuses("a box must have 4 numbers on the last axis, but got f32[2,3]", "_contrib_box_iou", "[2,4] [2,3]")
refuses("'sizes' and 'ratios' must not be empty", "MultiBoxPrior", IMAGE, sizes=())
refuses("the output must hold floats, but would have type i32[2]", "uniform", "", shape=2, dtype="int32")
refuses("'low' must be below 'high', but got 1 and 1", "random_randint", "", low=1, high=1, shape=2)


def body(count, *ops):
    """A subgraph of `count` variables, with a head for each operator on the first."""
    graph = Graph()
    variables = [graph.variable(f"v{index}") for index in range(count)]
    return graph.ending(*(graph.op(name, variables[0], **attrs) for name, attrs in ops))


SAME, TOTAL, LONGER = ("identity", {}), ("sum", {}), ("tile", {"reps": 2})
EACH = {"num_outputs": 1, "num_out_data": 0, "in_data_locs": [1], "in_state_locs": [0], "remain_locs": []}
refuses("takes 1 subgraphs, but got 0", "_foreach", "[2] [3]", **EACH)
for message, subgraph, changes in [
    ("a step must keep the state's type f32[3], but gives f32[6]", body(2, LONGER), {}),
    ("subgraph 0 has 1 variables, but is given 2", body(1, SAME), {}),
    ("'num_outputs' is 1, but subgraph 0 has 2 heads", body(2, SAME, SAME), {}),
    ("the state has 1 parts, but 0 outputs are left for it", body(2, SAME), {"num_out_data": 1}),
    ("one variable for each of the 2 inputs, but got [0, 0]", body(2, SAME), {"in_data_locs": [0]}),
    ("node 'n2' (squeeze): axis 0 of f32[3] cannot be dropped", body(2, ("squeeze", {"axis": 0})), {}),
]:
    refuses(message, "_foreach", "[2] [3]", subgraphs=[subgraph], **(EACH | changes))

CHOICE = {"num_outputs": 1, "cond_input_locs": [0], "then_input_locs": [0], "else_input_locs": [0]}
for message, heads, changes in [
    ("a condition must have one element, but has type f32[3]", [SAME, SAME, SAME], {}),
    ("the second branch must give the first one's type f32[3], but gives f32[6]", [TOTAL, SAME, LONGER], {}),
    ("'then_input_locs' must hold positions below 1, but got [4]", [TOTAL, SAME, SAME], {"then_input_locs": [4]}),
]:
    refuses(message, "_cond", "[3]", subgraphs=[body(1, head) for head in heads], **(CHOICE | changes))
