"""Says what each output of a plan holds, where nobody has said what it should.

It goes by how values were made: which inputs were combined, and with which operator. No result is compared with
anything here, so no purpose is chosen because the kernel passes under it.
"""
