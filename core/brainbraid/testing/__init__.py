"""Contract checks for components. In a plugin's tests, one line runs them all:

test_contracts = brainbraid.testing.contract_tests("my-package")
"""

from brainbraid.testing.contract import CannotCheck, ContractError
from brainbraid.testing.suite import Check, checks_for, contract_tests

__all__ = ["CannotCheck", "Check", "ContractError", "checks_for", "contract_tests"]
