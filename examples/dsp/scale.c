void add_vectors(int *sum, const int *left, const int *right);

/* Doubles one vector of 32 words. */
void double_vector(int *words) { add_vectors(words, words, words); }
