"""The damage to a zip that zipfile passes over in silence."""

import zipfile

# zipfile cannot bound what the other methods expand to, and the stated size may be a lie.
USUAL_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)

_ENTRY_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED = 0x1


def check_directory(archive: zipfile.ZipFile) -> None:
    """Raise `BadZipFile` if a member was lost or renamed. No checksum covers a zip's directory."""
    for member in archive.infolist():
        # A damaged length makes an entry swallow the ones after it.
        if _ENTRY_SIGNATURE in member.extra + member.comment:
            raise zipfile.BadZipFile("its list of files is damaged")
        if member.compress_type in USUAL_METHODS and not member.flag_bits & _ENCRYPTED:
            archive.open(member).close()  # compares the name with the member's own copy
