"""Writes backbone-symbol.json, backbone-weights.json and fine-tuning-steps.json, the last as MXNet trains.

Needs `pip install mxnet==1.9.1 numpy==1.23.5`. The tests read only its files.
"""

import json
from pathlib import Path

import mxnet as mx
import numpy as np

HERE = Path(__file__).parent
TRAINED = ["conv2_weight", "bn2_gamma", "bn2_beta", "head_weight", "head_bias"]
random = np.random.RandomState(0)


def block(x, number, stride, **normalization):
    x = mx.sym.Convolution(
        x, name=f"conv{number}", num_filter=4, kernel=(3, 3), pad=(1, 1), stride=stride, no_bias=True
    )
    x = mx.sym.BatchNorm(x, name=f"bn{number}", fix_gamma=False, **normalization)
    return mx.sym.Activation(x, name=f"relu{number}", act_type="relu")


def encode(array):
    return {"type": f"f32{list(array.shape)}", "data": [float(f"{value:.7g}") for value in array.asnumpy().ravel()]}


def draw(shape, name=""):
    return mx.nd.array(random.uniform(*((0.5, 1.5) if name.endswith(("var", "gamma")) else (-1, 1)), shape).round(2))


x = block(mx.sym.Variable("data"), 1, (1, 1), use_global_stats=True)
x = block(mx.sym.Pooling(x, name="pool1", kernel=(2, 2), stride=(2, 2)), 2, (2, 2))
features = mx.sym.Flatten(x, name="flatten0")
mx.sym.SoftmaxOutput(mx.sym.FullyConnected(features, name="fc", num_hidden=5), name="softmax").save(
    str(HERE / "backbone-symbol.json")
)

scores = mx.sym.FullyConnected(features, name="head", num_hidden=3)
network = mx.sym.SoftmaxOutput(scores, name="softmax", normalization="batch")
frozen = [name for name in features.list_arguments() if name not in [*TRAINED, "data"]]
module = mx.mod.Module(network, fixed_param_names=frozen)
module.bind([("data", (4, 2, 6, 6))], [("softmax_label", (4,))])
module.init_params()
initial = [{name: draw(value.shape, name) for name, value in sorted(group.items())} for group in module.get_params()]
module.set_params(*initial)
module.init_optimizer(optimizer_params={"learning_rate": 0.1, "momentum": 0.9, "rescale_grad": 1})

batches = []
for _ in range(4):
    images, labels = draw((4, 2, 6, 6)), mx.nd.array(random.randint(3, size=4))
    batches.append({"images": encode(images), "labels": encode(labels.one_hot(3))})
    module.forward_backward(mx.io.DataBatch([images], [labels]))
    module.update()
module.forward(mx.io.DataBatch([images], [labels]), is_train=False)

before, after = ({name: encode(value) for name, value in (a | b).items()} for a, b in [initial, module.get_params()])
head = {name: before.pop(name) for name in TRAINED[-2:]}
steps = {"head": head, "batches": batches, "trained": after, "logs": encode(module.get_outputs()[0].log())}
(HERE / "backbone-weights.json").write_text(json.dumps(before) + "\n")
(HERE / "fine-tuning-steps.json").write_text(json.dumps(steps) + "\n")
