"""The network of Qaiser and Rajpoot's "Learning Where to See", and one episode of glimpses."""
