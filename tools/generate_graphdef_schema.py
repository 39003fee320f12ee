"""Write the two schema.binpb files from TensorFlow: the descriptors of a SavedModel and of a checkpoint's index."""

from pathlib import Path

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from tensorflow.core.protobuf import saved_model_pb2, tensor_bundle_pb2

from irtool.checkpoints import index
from irtool.formats.graphdef import messages


def with_dependencies(file: FileDescriptor) -> list[FileDescriptor]:
    """Each file comes after those that it imports."""
    return list(dict.fromkeys([*(each for needed in file.dependencies for each in with_dependencies(needed)), file]))


if __name__ == "__main__":
    for module, path in ((saved_model_pb2, messages.SCHEMA_PATH), (tensor_bundle_pb2, index.SCHEMA_PATH)):
        schema = FileDescriptorSet()
        for file in with_dependencies(module.DESCRIPTOR):
            schema.file.add().ParseFromString(file.serialized_pb)
        Path(path).write_bytes(schema.SerializeToString(deterministic=True))
