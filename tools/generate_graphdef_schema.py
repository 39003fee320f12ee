"""Write irtool/formats/graphdef/schema.binpb, the descriptors of SavedModel and all that it holds, from TensorFlow."""

from pathlib import Path

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from tensorflow.core.protobuf import saved_model_pb2

from irtool.formats.graphdef.messages import SCHEMA_PATH


def with_dependencies(file: FileDescriptor) -> list[FileDescriptor]:
    """Each file comes after those that it imports."""
    return list(dict.fromkeys([*(each for needed in file.dependencies for each in with_dependencies(needed)), file]))


if __name__ == "__main__":
    schema = FileDescriptorSet()
    for file in with_dependencies(saved_model_pb2.DESCRIPTOR):
        schema.file.add().ParseFromString(file.serialized_pb)
    Path(SCHEMA_PATH).write_bytes(schema.SerializeToString(deterministic=True))
