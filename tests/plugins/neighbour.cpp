// A library that a plugin finds through a run path relative to itself.

int neighboursFactor()
{
    return 5;
}
