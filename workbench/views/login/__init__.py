"""Who is signed in: the file of users, the record of sign-ins, and stopping a tab afterwards."""
