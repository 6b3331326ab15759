"""The paper's claims, each defined once as checks that can fail.

`upper_bound`, `lemmas`, `figures` and `variants` state them; `running` runs them.
"""

from expressivity.claims.reports import CheckResult, ClaimResult, Verification
from expressivity.claims.running import verify

__all__ = ["CheckResult", "ClaimResult", "Verification", "verify"]
