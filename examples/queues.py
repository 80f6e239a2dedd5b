"""The two scheduling problems of the lecture notes, solved."""

from mdp_expert_selector.gittins import Cashier, queue_priorities

# The simple queue: serve by cost times the chance of success, however long the queues are.
priorities = queue_priorities(costs=[3, 2, 1], discount=0.9, success=[0.2, 0.9, 1])
print("Serve the queues in the order", (-priorities).argsort().tolist())

# The cashier's nightmare. Serving queue 0 makes things worse at first, since its customers move
# to the dearer queue 1. But from there they leave, so it still comes before queue 2.
cashier = Cashier(costs=[4, 5, 1], routing=[[0, 1, 0], [0, 0, 0], [0, 0, 0]], discount=0.9)
lengths = [2, 0, 3]
print("Indices", cashier.indices.round(2).tolist())
print(f"With {lengths} waiting, serve queue {cashier.choose(lengths)}")
print(f"The least expected cost is {cashier.cost(lengths):.2f}")
