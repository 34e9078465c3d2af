"""ONNX files: the trees and a pipeline's steps as one graph, checked in ONNX Runtime."""
