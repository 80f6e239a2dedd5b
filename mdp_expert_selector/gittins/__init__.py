"""Semi-MDPs, optimal stopping and Gittins indices (Abbeel, Berkeley CS294-40, lecture 11)."""

from mdp_expert_selector.gittins.bernoulli import bernoulli_index, bernoulli_lookup, bernoulli_table
from mdp_expert_selector.gittins.chain_file import load_chain
from mdp_expert_selector.gittins.elimination import arm_indices, gittins_indices
from mdp_expert_selector.gittins.index_policy import IndexPolicy
from mdp_expert_selector.gittins.queues import Cashier, queue_priorities
from mdp_expert_selector.gittins.semi_markov import Arm, optimal_stopping, value_iteration

__all__ = [
    "Arm",
    "Cashier",
    "IndexPolicy",
    "arm_indices",
    "bernoulli_index",
    "bernoulli_lookup",
    "bernoulli_table",
    "gittins_indices",
    "load_chain",
    "optimal_stopping",
    "queue_priorities",
    "value_iteration",
]
