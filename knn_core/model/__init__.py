"""The one route to an answer: features, search and vote, with explanations and the model file."""
