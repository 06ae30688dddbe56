"""Small expressions from well-known lectures."""

from autograd import Value

from .example import Example, pairs

_CS231N = "From Stanford's CS231n course notes, 'Backpropagation, Intuitions'."


def cs231n_add_mul() -> Example:
    """(x + y) * z, the first circuit of the CS231n notes.

    >>> cs231n_add_mul().output.data
    -12.0
    """
    x, y, z = Value(-2, label="x"), Value(5, label="y"), Value(-4, label="z")
    q = (x + y).named("q")
    return Example(
        title="The circuit (x + y) * z",
        credit=_CS231N,
        output=(q * z).named("f"),
        printed=pairs("q=3 f=-12 df/df=1 df/dq=-4 df/dz=3 df/dx=-4 df/dy=-4"),
    )


def cs231n_sigmoid_neuron() -> Example:
    """A sigmoid neuron with two inputs, spelled out gate by gate.

    >>> round(cs231n_sigmoid_neuron().output.data, 2)
    0.73
    """
    w0, x0 = Value(2, label="w0"), Value(-1, label="x0")
    w1, x1 = Value(-3, label="w1"), Value(-2, label="x1")
    w2 = Value(-3, label="w2")
    s = ((w0 * x0).named("p0") + (w1 * x1).named("p1")).named("s")
    dot = (s + w2).named("dot")
    e = (-dot).named("neg").exp().named("e")
    den = (e + 1).named("den")
    return Example(
        title="A sigmoid neuron, gate by gate",
        credit=_CS231N,
        output=(1 / den).named("f"),
        printed=pairs("""
            p0=-2.00 p1=6.00 s=4.00 dot=1.00 neg=-1.00 e=0.37 den=1.37 f=0.73
            df/df=1.00 df/dden=-0.53 df/de=-0.53 df/dneg=-0.20 df/ddot=0.20 df/ds=0.20 df/dw2=0.20
            df/dp0=0.20 df/dp1=0.20 df/dw0=-0.20 df/dx0=0.39 df/dw1=-0.39 df/dx1=-0.59
        """),
    )


def karpathy_tanh_neuron() -> Example:
    """The tanh neuron of the micrograd lecture, whose bias makes the gradients round numbers.

    >>> round(karpathy_tanh_neuron().output.data, 4)
    0.7071
    """
    x1, x2 = Value(2, label="x1"), Value(0, label="x2")
    w1, w2 = Value(-3, label="w1"), Value(1, label="w2")
    b = Value(6.881373587019543, label="b")
    s = ((x1 * w1).named("x1w1") + (x2 * w2).named("x2w2")).named("s")
    n = (s + b).named("n")
    return Example(
        title="A tanh neuron",
        credit="From Andrej Karpathy's micrograd lecture, in 'Neural Networks: Zero to Hero'.",
        output=n.tanh().named("o"),
        printed=pairs("""
            x1w1=-6.0000 x2w2=0.0000 s=-6.0000 n=0.8814 o=0.7071
            do/do=1.0000 do/dn=0.5000 do/ds=0.5000 do/db=0.5000 do/dx1w1=0.5000 do/dx2w2=0.5000
            do/dx1=-1.5000 do/dw1=1.0000 do/dx2=0.5000 do/dw2=0.0000
        """),
    )
