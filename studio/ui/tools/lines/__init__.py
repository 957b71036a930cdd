"""The tool that corrects lines, on an ink layer or on live ink."""
