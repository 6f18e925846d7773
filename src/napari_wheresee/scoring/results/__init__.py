"""The records of what is measured, decided and reported, with their codes and wording."""
