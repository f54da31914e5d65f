/** Requires no backend: ServiceLoader finds the one on the module path. */
module com.example.consumer {
    requires dev.holdfast;
}
