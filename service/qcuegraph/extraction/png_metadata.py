"""Reads a PNG's EXIF without its pixels. Pillow decodes them all for this, since the EXIF may come after them."""

import io
import struct

from PIL import Image

_SIGNATURE_BYTES, _CHECKSUM_BYTES = 8, 4
_CHUNK_HEAD = struct.Struct(">I4s")  # the length of its data, and its type
_FIRST_CHUNK_END = 33  # of the header, which has the image's size
_METADATA_CHUNKS = (b"eXIf", b"tEXt", b"zTXt", b"iTXt")  # Pillow finds an orientation in any of them


def png_exif(data: bytes) -> Image.Exif:
    """The file's metadata is put into a PNG of one pixel, and Pillow reads that."""
    metadata, start = [], _SIGNATURE_BYTES
    while start + _CHUNK_HEAD.size <= len(data):
        length, kind = _CHUNK_HEAD.unpack_from(data, start)
        if kind == b"IEND":
            break
        end = start + _CHUNK_HEAD.size + length + _CHECKSUM_BYTES
        if kind in _METADATA_CHUNKS:
            metadata.append(data[start:end])
        start = end
    Image.new("L", (1, 1)).save(out := io.BytesIO(), "PNG")
    one_pixel = out.getvalue()
    with_metadata = b"".join([one_pixel[:_FIRST_CHUNK_END], *metadata, one_pixel[_FIRST_CHUNK_END:]])
    return Image.open(io.BytesIO(with_metadata), formats=["PNG"]).getexif()
