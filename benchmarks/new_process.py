"""Train a ReLU network with Adam from given weights, importing one library only."""

import json
import sys

import numpy as np


def ours(layers, x, y, batch, epochs):
    import nn

    model = nn.MLP.from_weights(*zip(*layers))
    loss = nn.mse if y.ndim == 2 else nn.cross_entropy
    return nn.fit(model, x, y, epochs=epochs, loss=loss, batch_size=batch, shuffle=False).losses


def with_jax(layers, x, y, batch, epochs):
    import jax

    from .jax_training import trainer

    def forward(layers, x):
        for w, b in layers[:-1]:
            x = jax.nn.relu(x @ w + b)
        return x @ layers[-1][0] + layers[-1][1]

    return trainer(forward, "Adam", batch, epochs)(layers, x, y, None)[1].tolist()


def with_torch(layers, x, y, batch, epochs):
    import torch
    from torch.nn import functional

    layers = [[torch.tensor(a, requires_grad=True) for a in layer] for layer in layers]
    optimizer = torch.optim.Adam([a for layer in layers for a in layer], 0.01, fused=True)
    loss = functional.mse_loss if y.ndim == 2 else functional.cross_entropy
    batches = list(zip(torch.tensor(x).split(batch), torch.tensor(y).split(batch)))
    losses = [0.0] * epochs
    for epoch in range(epochs):
        for h, target in batches:
            for k, (w, b) in enumerate(layers):
                h = torch.addmm(b, h.relu() if k else h, w)
            value = loss(h, target)
            optimizer.zero_grad()
            value.backward()
            optimizer.step()
            losses[epoch] += value.item() * len(target) / len(x)
    return losses


if __name__ == "__main__":
    who, path, batch, epochs = sys.argv[1:]
    task = dict(np.load(path))
    x, y = task.pop("x"), task.pop("y")
    arrays = list(task.values())
    train = {"ours": ours, "JAX": with_jax, "PyTorch": with_torch}[who]
    print(json.dumps(train(list(zip(arrays[::2], arrays[1::2])), x, y, int(batch), int(epochs))))
