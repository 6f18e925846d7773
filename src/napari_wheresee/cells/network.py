"""The small dense network that finds nuclei and says which are tumour, as it is trained."""

from torch import Tensor, nn


def layer(before: int, after: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    padding = (size - stride + 1) // 2
    convolution = nn.Conv2d(before, after, size, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True))


class Shortcut(nn.Module):
    """Adds a layer's output to its input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layer = layer(width, width)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.layer(maps)


class CellNetwork(nn.Module):
    """Nuclei depend on 16 µm around them only, so that neighbouring tiles find the same ones.

    Tumour is judged on about 160 µm.
    """

    def __init__(self) -> None:
        super().__init__()
        self.at4 = nn.Sequential(layer(2, 32, 8, 4), Shortcut(32))
        self.at8 = nn.Sequential(layer(32, 48, stride=2), Shortcut(48))
        self.at16 = nn.Sequential(layer(48, 64, stride=2), Shortcut(64), Shortcut(64))
        self.at32 = nn.Sequential(layer(64, 64, stride=2), Shortcut(64), Shortcut(64))
        self.up4 = nn.Sequential(layer(48, 32, 1), nn.Upsample(scale_factor=2))
        self.nuclei = nn.Sequential(layer(32, 16), nn.Conv2d(16, 8, 1), nn.PixelShuffle(2))
        self.up16 = nn.Upsample(scale_factor=2)
        self.up8 = nn.Sequential(layer(64, 48), nn.Upsample(scale_factor=2))
        self.tumour = nn.Sequential(layer(48, 16), nn.Conv2d(16, 1, 1))

    def forward(self, stains: Tensor) -> tuple[Tensor, Tensor]:
        """`stains` are images × 2 × rows × columns, with sides a multiple of `DEEPEST_STRIDE`.

        Gives the logits of nuclei (two planes: their centres, and their whole area) and of tumour.
        """
        return self.with_features(stains)[:2]

    def with_features(self, stains: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Also what tumour is judged from, at `TUMOUR_STRIDE` and at twice that."""
        at4 = self.at4(stains)
        at8 = self.at8(at4)
        at16 = self.at16(at8)
        context = self.up8(at16 + self.up16(self.at32(at16)))
        nuclei, features = self.nuclei(at4 + self.up4(at8)), at8 + context
        return nuclei, self.tumour(features), features, at16
