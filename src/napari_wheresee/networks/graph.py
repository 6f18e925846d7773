"""Running an exported network with ONNX Runtime."""

import numpy as np

from napari_wheresee.networks.weights import Arrays, Floats, MisfitError

# An input is named by this and its place. One that a network does not use is not in its graph.
INPUT = "input"
_SILENT = 4


class Graph:
    """A network that is ready to run: its exported steps, joined with the weights they name."""

    def __init__(self, exported: bytes, arrays: Arrays) -> None:
        import onnxruntime

        # Needed on Windows, and where another plugin has loaded it before this package.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _SILENT
        names = [name for name in arrays if not name.endswith("num_batches_tracked")]
        self._weights = [
            onnxruntime.OrtValue.ortvalue_from_numpy(
                np.ascontiguousarray(_to_float32(arrays[name]))
            )
            for name in names
        ]
        if names:
            options.add_external_initializers(names, self._weights)
        try:
            self._session = onnxruntime.InferenceSession(
                exported, options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # its errors share no other base
            raise MisfitError(str(error)) from error
        self._places = [int(each.name.removeprefix(INPUT)) for each in self._session.get_inputs()]

    def run(self, *values: np.ndarray) -> list[Floats]:
        """Run the network on the calling thread and without the GIL, so that threads scale."""
        return list(self._session.run(None, {f"{INPUT}{at}": values[at] for at in self._places}))


def _to_float32(weights: np.ndarray) -> np.ndarray:
    """Return floating-point weights as float32, since they can be stored with fewer digits."""
    return weights.astype(np.float32, copy=False) if weights.dtype.kind == "f" else weights
